package depot;

import javax.xml.bind.JAXBElement;
import javax.xml.bind.annotation.*;
import javax.xml.namespace.QName;

/** JAXB tells nil from absent only for an element that is declared here. */
@XmlRegistry
public class ObjectFactory {
    @XmlElementDecl(namespace = "urn:depot", name = "note")
    @XmlElement(nillable = true)
    public JAXBElement<String> createNote(String text) {
        return new JAXBElement<>(new QName("urn:depot", "note"), String.class, text);
    }
}
