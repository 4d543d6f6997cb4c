// One service, offered through ASMX and through WCF. Each Show operation answers with what .NET received.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Data;
using System.Globalization;
using System.Linq;
using System.Runtime.Serialization;
using System.ServiceModel;
using System.Web.Services;
using System.Web.Services.Protocols;
using System.Xml;
using System.Xml.Schema;
using System.Xml.Serialization;

public enum Status { Open, Shipped }

[Flags] public enum Rights { None = 0, Read = 1, Write = 2, Delete = 4 }

[DataContract, KnownType(typeof(Card)), XmlInclude(typeof(Card))]
public class Payment { [DataMember] public string Payer; }

[DataContract]
public class Card : Payment { [DataMember] public string Last4; }

[DataContract]
public class Order {
    [DataMember] public long Id;
    [DataMember] public string Item;
    [DataMember] public decimal Price;
    [DataMember] public DateTime Placed;
    [DataMember] public Guid Key;
    [DataMember] public Status Status;
    [DataMember] public Rights Rights;
    [DataMember] public int? Count;
    [DataMember] public int[] Sizes;
    [DataMember] public Payment Payment;
}

// Like the classes that Visual Studio generates, it has its own schema in the WSDL.
[XmlSchemaProvider("Describe"), XmlRoot("Stock", Namespace = "urn:stock")]
public class Stock : DataSet {
    public Stock() : base("Stock") {
        Namespace = "urn:stock";
        var items = Tables.Add("Stock Items");
        items.Columns.Add("Price", typeof(decimal));
        items.Columns.Add("Due", typeof(DateTime));
    }

    public static XmlSchemaComplexType Describe(XmlSchemaSet schemas) {
        if (!schemas.Contains("urn:stock"))
            schemas.Add(XmlSchema.Read(new System.IO.StringReader(new Stock().GetXmlSchema()), null));
        var content = new XmlSchemaSequence { Items = { new XmlSchemaAny { Namespace = "urn:stock" } } };
        return new XmlSchemaComplexType { Particle = content };
    }
}

// Mono's WCF cannot publish a WSDL for a DataSet whose schema type has no name.
[XmlSchemaProvider("Describe")]
public class NamedDataSet : DataSet {
    public static XmlQualifiedName Describe(XmlSchemaSet schemas) {
        var name = new XmlQualifiedName("NamedDataSet", "urn:tables");
        var type = new XmlSchemaComplexType { Name = name.Name, Particle = GetDataSetSchema(schemas).Particle };
        if (!schemas.Contains(name.Namespace))
            schemas.Add(new XmlSchema { TargetNamespace = name.Namespace, Items = { type } });
        return name;
    }
}

[ServiceContract(Namespace = "urn:ledger")]
public interface ILedger {
    [OperationContract] Order GetOrder(Order order);
    [OperationContract] string ShowOrder(Order order);
    [OperationContract] NamedDataSet GetTables();
    [OperationContract] string[] ShowTables(NamedDataSet tables);
    [OperationContract] Dictionary<string, int> GetStock(Dictionary<string, int> stock);
    [OperationContract] byte[] GetBytes(byte[] bytes);
    [OperationContract] int GetQuotient(int number, out int rest);
    [OperationContract, FaultContract(typeof(Payment))] string GetFailure();
    [OperationContract(IsOneWay = true)] void AddEvent(string text);
    [OperationContract] string GetEvent();
}

[WebService(Namespace = "urn:ledger")]
public class Ledger : ILedger {
    static readonly BlockingCollection<string> events = new BlockingCollection<string>();
    public SoapUnknownHeader[] Headers;

    [WebMethod] public Order GetOrder(Order order) => order;

    [WebMethod] public string ShowOrder(Order order) => string.Join("|", new object[] {
        order.Id, order.Item, order.Price, order.Placed, order.Status, order.Rights, order.Count,
        order.Sizes.Sum(), ((Card) order.Payment).Last4
    }.Select(Text));

    [WebMethod] public DataSet GetTables() {
        var tables = new DataSet();
        var orders = tables.Tables.Add("Orders");
        orders.Columns.Add("ID", typeof(int));
        orders.Columns.Add("Order No");
        orders.Columns.Add("金额", typeof(decimal));
        orders.Columns.Add("Due", typeof(DateTime));
        orders.Columns.Add("Paid", typeof(bool));
        orders.Rows.Add(1, "007", 99999999999999.99m, new DateTime(2024, 1, 31, 9, 0, 0), true);
        orders.Rows.Add(2, " ", null, null, false);
        tables.Tables.Add("Lines").Columns.Add("ID", typeof(int));
        tables.AcceptChanges();
        return tables;
    }

    [WebMethod] public string[] ShowTables(DataSet tables) =>
        tables.Tables.Cast<DataTable>().SelectMany(ShowTable).ToArray();

    NamedDataSet ILedger.GetTables() {
        var tables = new NamedDataSet();
        tables.Merge(GetTables());
        return tables;
    }

    string[] ILedger.ShowTables(NamedDataSet tables) => ShowTables(tables);

    [WebMethod] public DataTable GetTable(DataTable table) => table;

    [WebMethod] public string[] ShowTable(DataTable table) {
        var columns = table.Columns.Cast<DataColumn>();
        Func<DataRow, DataRowVersion, string> cells = (row, version) =>
            row.HasVersion(version) ? string.Join("|", columns.Select(c => Text(row[c, version]))) : "-";
        var head = table.TableName + ": " + string.Join(", ", columns.Select(c => c.ColumnName + " " + c.DataType.Name));
        return new[] { head }.Concat(table.Rows.Cast<DataRow>().Select(row =>
            row.RowState + " " + cells(row, DataRowVersion.Original) + " > " + cells(row, DataRowVersion.Current)
        )).ToArray();
    }

    [WebMethod] public string[] ShowStock(Stock stock) => ShowTables(stock);

    [WebMethod] public DataSet GetSameTables(DataSet tables) => tables;

    public Dictionary<string, int> GetStock(Dictionary<string, int> stock) =>
        stock.ToDictionary(entry => entry.Key, entry => entry.Value + 1);

    [WebMethod] public byte[] GetBytes(byte[] bytes) => bytes;

    [WebMethod] public int GetQuotient(int number, out int rest) => Math.DivRem(number, 5, out rest);

    [WebMethod] public string GetFailure() {
        throw new FaultException<Payment>(new Payment { Payer = "A" }, "库存不足");
    }

    [WebMethod] public string GetLabel() => "Hex\u001Abolt";

    [WebMethod, SoapHeader("Headers")] public string ShowHeaders() =>
        string.Join("|", Headers.Select(header => header.Element.LocalName + "=" + header.Element.InnerText));

    // Mono's ASMX has no one-way operations.
    public void AddEvent(string text) => events.Add(text);

    public string GetEvent() => events.Take();

    static string Text(object value) =>
        value == null || value is DBNull ? "null"
        : value is DateTime ? ((DateTime) value).ToString("s")
        : Convert.ToString(value, CultureInfo.InvariantCulture);
}
