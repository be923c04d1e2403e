package dev.resilience.shop.payment;

import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.orders.OrderStatus;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

/** Each method commits before it returns, so no connection is held while the gateway is called. */
@Component
class PaymentRecords {
    private static final String SELECT =
            "select id as order_id, idempotency_key, total_cents as amount_cents, status from orders ";

    private final JdbcClient jdbc;

    PaymentRecords(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Begins an attempt if the order can be paid. A second click finds the attempt of the first. */
    @Timeout(name = "writes")
    @Transactional
    public Payment open(String shopper, long orderId) {
        jdbc.sql("""
                        update orders set status = 'PENDING', idempotency_key = ?, changed_at = current_timestamp
                        where id = ? and shopper = ? and status in ('UNPAID', 'DECLINED')""").params(UUID.randomUUID().toString(), orderId, shopper).update();
        return read(shopper, orderId);
    }

    @Retry(name = "core-reads")
    @Timeout(name = "reads")
    public Payment find(String shopper, long orderId) {
        return read(shopper, orderId);
    }

    private Payment read(String shopper, long orderId) {
        return jdbc.sql(SELECT + "where id = ? and shopper = ?")
                .params(orderId, shopper)
                .query(Payment.class)
                .optional()
                .orElseThrow(
                        () -> new ResponseStatusException(HttpStatus.NOT_FOUND, "You have no order " + orderId + "."));
    }

    /** The hundred that have waited longest, of those that have waited at least this long. */
    public List<Payment> pendingFor(Duration age) {
        return jdbc.sql(SELECT + "where status = 'PENDING' and changed_at < ? order by changed_at limit 100")
                .param(OffsetDateTime.now(ZoneOffset.UTC).minus(age))
                .query(Payment.class)
                .list();
    }

    /**
     * Records an attempt's outcome. One that stays pending goes to the back of the line. The key keeps a late decline of
     * an earlier attempt from ending the present one.
     */
    @Timeout(name = "writes")
    @Transactional
    public void update(Payment payment, OrderStatus status) {
        jdbc.sql("""
                        update orders set status = ?, changed_at = current_timestamp
                        where id = ? and idempotency_key = ? and status = 'PENDING'""")
                .params(status.name(), payment.orderId(), payment.idempotencyKey())
                .update();
    }
}
