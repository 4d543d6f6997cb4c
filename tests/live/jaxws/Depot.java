package depot;

import java.math.BigDecimal;
import java.util.*;
import javax.jws.*;
import javax.xml.bind.JAXBElement;
import javax.xml.bind.annotation.*;
import javax.xml.datatype.XMLGregorianCalendar;
import javax.xml.ws.*;

/** Each `show` operation answers with what Java received. */
@WebService(targetNamespace = "urn:depot", serviceName = "Depot")
public class Depot {
    public enum Status { OPEN, @XmlEnumValue("已发货") SHIPPED }

    public static class Line {
        public String item;
        public BigDecimal price;
    }

    @XmlSeeAlso(Card.class)
    public abstract static class Payment {
        public String payer;
    }

    public static class Card extends Payment {
        public String last4;
    }

    public static class Order {
        @XmlAttribute public long id;
        public Status status;
        public XMLGregorianCalendar placed;
        public List<Line> lines;
        public Payment payment;
        public Map<String, Integer> stock;
        public int[][] grid;
    }

    public static class Change {
        @XmlElementRef(namespace = "urn:depot", name = "note", required = false)
        public JAXBElement<String> note;
    }

    public static class Document {
        public String name;
        public byte[] version;
        public byte[] content;
    }

    public static class Shortage extends Exception {
        public Shortage(String message) { super(message); }
        public int getLeft() { return 3; }
    }

    private final java.util.concurrent.BlockingQueue<String> events =
        new java.util.concurrent.LinkedBlockingQueue<>();

    public Order getOrder(@WebParam(name = "order") Order order) { return order; }

    public String showOrder(@WebParam(name = "order") Order order) {
        return order.id + " " + order.status + " " + order.placed + " " + order.lines.get(0).item
            + " " + order.lines.get(0).price + " " + ((Card) order.payment).last4 + " "
            + order.stock + " " + Arrays.deepToString(order.grid);
    }

    public Change getChange(@WebParam(name = "change") Change change) { return change; }

    public String showChange(@WebParam(name = "change") Change change) {
        if (change.note == null) return "absent";
        return change.note.isNil() ? "nil" : "'" + change.note.getValue() + "'";
    }

    public String[] getWords(@WebParam(name = "words") String[] words) { return words; }

    public int getStock(@WebParam(name = "item") String item) throws Shortage {
        if (item.isEmpty()) throw new IllegalStateException("no item");
        throw new Shortage("库存不足");
    }

    public byte[] getBytes(@WebParam(name = "bytes") byte[] bytes) { return bytes; }

    public Document getDocument(@WebParam(name = "document") Document document) { return document; }

    public int getQuotient(
            @WebParam(name = "number") int number,
            @WebParam(name = "rest", mode = WebParam.Mode.OUT) Holder<Integer> rest) {
        rest.value = number % 5;
        return number / 5;
    }

    public String showTenant(@WebParam(name = "tenant", header = true) String tenant) { return tenant; }

    @Oneway
    public void addEvent(@WebParam(name = "text") String text) { events.add(text); }

    public String getEvent() throws InterruptedException { return events.take(); }

    public static void main(String[] arguments) {
        Endpoint.publish(arguments[0] + "/depot", new Depot());
        Endpoint.publish(arguments[0] + "/strict", new Strict());
        System.out.println("ready");
    }
}
