package dev.resilience.shop.payment;

import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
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
    private final JdbcClient jdbc;

    PaymentRecords(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Records a pending payment for the shopper's order, or returns the one that it already has. */
    @Timeout(name = "writes")
    @Transactional
    public Payment open(String shopper, long orderId) {
        jdbc.sql("""
                        insert into payments (order_id, idempotency_key, amount_cents, status, changed_at)
                        select id, ?, total_cents, 'PENDING', current_timestamp from orders where id = ? and shopper = ?
                        on conflict do nothing""").params(UUID.randomUUID().toString(), orderId, shopper).update();
        return read(shopper, orderId);
    }

    @Retry(name = "core-reads")
    @Timeout(name = "reads")
    public Payment find(String shopper, long orderId) {
        return read(shopper, orderId);
    }

    private Payment read(String shopper, long orderId) {
        return jdbc.sql("select payments.* from payments join orders on id = order_id where id = ? and shopper = ?")
                .params(orderId, shopper)
                .query(Payment.class)
                .optional()
                .orElseThrow(() -> new ResponseStatusException(
                        HttpStatus.NOT_FOUND, "You have no payment for order " + orderId + "."));
    }

    /** The hundred that have waited longest, of those that have waited at least this long. */
    public List<Payment> pendingFor(Duration age) {
        return jdbc.sql(
                        "select * from payments where status = 'PENDING' and changed_at < ? order by changed_at limit 100")
                .param(OffsetDateTime.now(ZoneOffset.UTC).minus(age))
                .query(Payment.class)
                .list();
    }

    /** A paid payment never changes again. One that stays pending goes to the back of the line. */
    @Timeout(name = "writes")
    @Transactional
    public void update(Payment payment, Payment.Status status) {
        jdbc.sql(
                        "update payments set status = ?, changed_at = current_timestamp where order_id = ? and status = 'PENDING'")
                .params(status.name(), payment.orderId())
                .update();
    }
}
