package orders;

import java.math.BigDecimal;
import java.util.*;
import javax.jws.*;
import javax.xml.datatype.*;
import javax.xml.ws.Endpoint;

/** An update replaces the whole order, so whatever it omits is lost. */
@WebService(targetNamespace = "urn:orders", serviceName = "Orders")
public class Orders {
    public static class Address {
        public String city;
        public String street;
    }

    public static class Order {
        public String number;
        public String iban;
        public int count;
        public long serial;
        public BigDecimal total;
        public XMLGregorianCalendar placed;
        public Address address;
        public List<String> tags;
    }

    private final Map<String, Order> orders = new HashMap<>();

    public void addOrder(@WebParam(name = "order") Order order) { orders.put(order.number, order); }

    public Order getOrder(@WebParam(name = "number") String number) { return orders.get(number); }

    public void updateOrder(@WebParam(name = "order") Order order) { orders.put(order.number, order); }

    public boolean isPaidFrom(
            @WebParam(name = "number") String number, @WebParam(name = "account") String account) {
        return account.equals(orders.get(number).iban);
    }

    public static void main(String[] arguments) {
        Endpoint.publish(arguments[0] + "/orders", new Orders());
        System.out.println("ready");
    }
}
