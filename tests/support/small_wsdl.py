"""A WSDL of one operation, for tests that are not about WSDL."""


def small_wsdl(name, takes, gives=""):
    """`takes` and `gives` are elements, with `x` as the prefix of XML Schema."""
    elements = "".join(
        f'<x:element name="{element}"><x:complexType><x:sequence>{content}</x:sequence>'
        "</x:complexType></x:element>"
        for element, content in ((name, takes), (f"{name}Response", gives))
    )
    body = '<s:body use="literal"/>'
    return f"""
        <definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:t"
            xmlns:t="urn:t" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"
            xmlns:x="http://www.w3.org/2001/XMLSchema">
          <types><x:schema targetNamespace="urn:t">{elements}</x:schema></types>
          <message name="In"><part name="parameters" element="t:{name}"/></message>
          <message name="Out"><part name="parameters" element="t:{name}Response"/></message>
          <portType name="P">
            <operation name="{name}"><input message="t:In"/><output message="t:Out"/></operation>
          </portType>
          <binding name="B" type="t:P">
            <s:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
            <operation name="{name}"><input>{body}</input><output>{body}</output></operation>
          </binding>
          <service name="S">
            <port name="P" binding="t:B"><s:address location="http://127.0.0.1:9"/></port>
          </service>
        </definitions>
    """
