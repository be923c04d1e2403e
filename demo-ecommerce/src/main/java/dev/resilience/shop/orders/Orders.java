package dev.resilience.shop.orders;

import static dev.resilience.core.Priority.P1;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

@Service
class Orders {
    /** The status is UNPAID, PENDING or PAID. */
    record Summary(long id, int totalCents, String status, boolean refundRequested) {}

    private final JdbcClient jdbc;

    Orders(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Degradable(name = "order-history", priority = P1)
    @Timeout(name = "reads")
    public List<Summary> history(String shopper) {
        return jdbc.sql("""
                        select id, total_cents, coalesce(status, 'UNPAID') as status, refund_requested
                        from orders left join payments on order_id = id
                        where shopper = ? order by id desc limit 20""").param(shopper).query(Summary.class).list();
    }

    /** The demo's parcels are packed in a minute and delivered in five. */
    @Degradable(name = "shipment-tracking", priority = P1)
    @Timeout(name = "reads")
    public String shipment(String shopper, long orderId) {
        long minutes = Duration.between(paidAt(shopper, orderId), Instant.now()).toMinutes();
        return minutes < 1 ? "Being packed" : minutes < 5 ? "On its way" : "Delivered";
    }

    @Degradable(name = "refund-requests", priority = P1, writes = true)
    @Timeout(name = "writes")
    @Transactional
    public void requestRefund(String shopper, long orderId) {
        int found = jdbc.sql("""
                        update orders set refund_requested = true
                        where id = ? and shopper = ? and exists (select 1 from payments where order_id = id and status = 'PAID')""").params(orderId, shopper).update();
        if (found == 0) {
            throw noPaidOrder(orderId);
        }
    }

    private Instant paidAt(String shopper, long orderId) {
        return jdbc.sql(
                        "select changed_at from payments join orders on id = order_id where id = ? and shopper = ? and status = 'PAID'")
                .params(orderId, shopper)
                .query(OffsetDateTime.class)
                .optional()
                .orElseThrow(() -> noPaidOrder(orderId))
                .toInstant();
    }

    private static ResponseStatusException noPaidOrder(long orderId) {
        return new ResponseStatusException(HttpStatus.NOT_FOUND, "You have no paid order " + orderId + ".");
    }
}
