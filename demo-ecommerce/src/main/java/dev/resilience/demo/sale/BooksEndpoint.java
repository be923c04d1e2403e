package dev.resilience.demo.sale;

import dev.resilience.demo.partners.FakeGateway;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Lets the operator compare the shop's orders with the gateway's ledger and with the stock. */
@Component
@Endpoint(id = "books")
class BooksEndpoint {
    private final JdbcClient jdbc;
    private final FakeGateway gateway;

    BooksEndpoint(JdbcClient jdbc, FakeGateway gateway) {
        this.jdbc = jdbc;
        this.gateway = gateway;
    }

    /** A pending order may have a charge already. The gateway forgets its ledger when the shop stops. */
    @ReadOperation
    public Map<String, Object> books() {
        Map<String, Object> books = new LinkedHashMap<>(jdbc.sql("""
                select count(*) filter (where status = 'PAID') as "paidOrders",
                  coalesce(sum(total_cents) filter (where status = 'PAID'), 0) as "paidCents",
                  count(*) filter (where status = 'PENDING') as "pendingOrders",
                  count(*) filter (where status in ('UNPAID', 'DECLINED')) as "unpaidOrders",
                  count(*) filter (where status = 'EXPIRED') as "expiredOrders",
                  count(*) filter (where status = 'PAID' and shipped_at is null) as "parcelsWaiting",
                  count(shipped_at) as "parcelsShipped",
                  (select sum(sold) from stock) as "stockSold",
                  (select coalesce(sum(quantity), 0) from order_lines join orders on id = order_id
                   where status <> 'EXPIRED') as "stockOrdered"
                from orders""").query().singleRow());
        List<FakeGateway.Charge> charges = gateway.charges();
        books.put("charges", charges.size());
        books.put(
                "chargedCents",
                charges.stream().mapToLong(FakeGateway.Charge::amountCents).sum());
        return books;
    }
}
