package depot;

import javax.jws.*;
import javax.xml.ws.BindingType;
import javax.xml.ws.soap.*;

/** Refuses a request whose wsa:Action is not the one that it derives, and answers in MTOM. */
@WebService(targetNamespace = "http://depot.example/strict/", serviceName = "Strict")
@Addressing(required = true)
@MTOM
@BindingType(SOAPBinding.SOAP12HTTP_BINDING)
public class Strict {
    public byte[] getBytes(@WebParam(name = "bytes") byte[] bytes) { return bytes; }
}
