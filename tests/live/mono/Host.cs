// Serves the current folder through System.Web, and the ledger through WCF. Arguments: a port for each.
using System;
using System.IO;
using System.Net;
using System.ServiceModel;
using System.ServiceModel.Description;
using System.Web;
using System.Web.Hosting;

public class Host : MarshalByRefObject {
    public static void Main(string[] ports) {
        var wcf = new ServiceHost(typeof(Ledger), new Uri($"http://127.0.0.1:{ports[1]}/ledger"));
        wcf.AddServiceEndpoint(typeof(ILedger), new BasicHttpBinding(), "");
        wcf.Description.Behaviors.Add(new ServiceMetadataBehavior { HttpGetEnabled = true });
        wcf.Open();
        var host = (Host) ApplicationHost.CreateApplicationHost(typeof(Host), "/", Directory.GetCurrentDirectory());
        host.Serve(ports[0]);
    }

    public void Serve(string port) {
        var listener = new HttpListener { Prefixes = { $"http://127.0.0.1:{port}/" } };
        listener.Start();
        Console.WriteLine("ready");
        while (true) HttpRuntime.ProcessRequest(new Request(listener.GetContext()));
    }
}

class Request : SimpleWorkerRequest {
    readonly HttpListenerRequest request;
    readonly HttpListenerResponse response;

    public Request(HttpListenerContext context)
        : base(context.Request.Url.AbsolutePath.TrimStart('/'), context.Request.Url.Query.TrimStart('?'), null) {
        request = context.Request;
        response = context.Response;
    }

    public override string GetHttpVerbName() => request.HttpMethod;
    public override int GetLocalPort() => request.Url.Port;
    public override string GetKnownRequestHeader(int index) => request.Headers[GetKnownRequestHeaderName(index)];
    public override string[][] GetUnknownRequestHeaders() =>
        new[] { new[] { "SOAPAction", request.Headers["SOAPAction"] ?? "" } };
    public override int ReadEntityBody(byte[] buffer, int size) => request.InputStream.Read(buffer, 0, size);
    public override void SendStatus(int code, string description) => response.StatusCode = code;
    public override void SendKnownResponseHeader(int index, string value) =>
        SendUnknownResponseHeader(GetKnownResponseHeaderName(index), value);
    public override void SendUnknownResponseHeader(string name, string value) {
        if (name == "Content-Type") response.ContentType = value;
    }
    public override void SendResponseFromMemory(byte[] data, int length) => response.OutputStream.Write(data, 0, length);
    public override void EndOfRequest() => response.Close();
}
