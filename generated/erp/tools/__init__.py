"""One function for each tool. The server calls it, and sends the request that it returns.

Arguments arrive validated against the tool's schema, and one that is UNSET is not sent.
The JSON file beside each module says how values are written, and what becomes of the reply.
"""
