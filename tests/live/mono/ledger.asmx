<%@ WebService Class="Ledger" %>
