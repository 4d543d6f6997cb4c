"""The snippet for Semantic Kernel on .NET: a C# class."""

import json
import re

from .connection import Connection

_CLASS = """\
// A Semantic Kernel plugin. Packages: Microsoft.SemanticKernel and ModelContextProtocol.
//
//     await using var client = await {name}.ConnectAsync();
//     await {name}.AddToAsync(kernel, client);

#nullable enable
#pragma warning disable SKEXP0001 // AsKernelFunction is marked as experimental.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;
using Microsoft.SemanticKernel;
using ModelContextProtocol.Client;

public static class {name}
{{
    public static async Task<McpClient> ConnectAsync()
    {{
{transport}
        return await McpClient.CreateAsync(transport);
    }}

    public static async Task<KernelPlugin> AddToAsync(Kernel kernel, McpClient client)
    {{
        var tools = await client.ListToolsAsync();
        var functions = tools.Select(tool => tool.AsKernelFunction());
        return kernel.Plugins.AddFromFunctions({plugin}, {description}, functions);
    }}
}}
"""


def plugin_class(connection: Connection) -> str:
    plugin = re.sub(r"\W", "_", connection.server.name, flags=re.ASCII)
    lines = _http(connection, connection.url) if connection.url else _stdio(connection)
    return _CLASS.format(
        name="Mcp" + plugin.title().replace("_", "") + "Plugin",
        transport="\n".join(f"        {line}" for line in lines),
        plugin=_string(plugin),
        description=_string(connection.server.settings.description),
    )


def _stdio(connection: Connection) -> list[str]:
    launch = connection.launch
    return [
        "var transport = new StdioClientTransport(new StdioClientTransportOptions",
        "{",
        f"    Command = {_string(launch['command'])},",
        f"    Arguments = new[] {{ {', '.join(map(_string, launch['args']))} }},",
        "    EnvironmentVariables = new Dictionary<string, string?>",
        "    {",
        *(f"        [{_string(key)}] = {_string(value)}," for key, value in launch["env"].items()),
        "    },",
        "});",
    ]


def _http(connection: Connection, url: str) -> list[str]:
    lines = [
        "var options = new HttpClientTransportOptions",
        "{",
        f"    Endpoint = new Uri({_string(url)}),",
        "    TransportMode = HttpTransportMode.StreamableHttp,",
        "};",
    ]
    if variable := connection.token_variable:
        lines += [
            f"var token = Environment.GetEnvironmentVariable({_string(variable)})",
            f"    ?? throw new InvalidOperationException({_string(f'{variable} is not set.')});",
            "options.AdditionalHeaders = new Dictionary<string, string>",
            "{",
            '    ["Authorization"] = "Bearer " + token,',
            "};",
        ]
    seconds = connection.timeout(asks_user=False)
    return [
        *lines,
        f"var http = new HttpClient {{ Timeout = TimeSpan.FromSeconds({seconds}) }};",
        "var transport = new HttpClientTransport(options, http, ownsHttpClient: true);",
    ]


def _string(text: str) -> str:
    """Each of JSON's escapes means the same in C#. ASCII only, since U+2028 ends a line there."""
    return json.dumps(text, ensure_ascii=True)
