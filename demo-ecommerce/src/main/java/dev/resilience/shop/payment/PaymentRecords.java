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

    /**
     * Begins an attempt if the order can be paid. A second click joins the attempt of the first. If the result is
     * pending, one request has been counted, and the caller must send it.
     */
    @Timeout(name = "writes")
    @Transactional
    public Payment open(String shopper, long orderId) {
        String sql = """
                update orders set
                  idempotency_key = case when status = 'PENDING' then idempotency_key else ? end,
                  requests_in_doubt = case when status = 'PENDING' then requests_in_doubt + 1 else 1 end,
                  status = 'PENDING', changed_at = current_timestamp
                where id = ? and shopper = ? and status in ('UNPAID', 'DECLINED', 'PENDING')""";
        jdbc.sql(sql).params(UUID.randomUUID().toString(), orderId, shopper).update();
        return read(shopper, orderId);
    }

    /** Counts one more request before it is sent. Returns false if the attempt has ended. */
    @Timeout(name = "writes")
    @Transactional
    public boolean countRequest(Payment payment) {
        return updateIfPending(payment, "requests_in_doubt = requests_in_doubt + 1");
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

    /** Up to 100 payments that have been pending for at least this long, the oldest first. */
    public List<Payment> pendingFor(Duration age) {
        return jdbc.sql(SELECT + "where status = 'PENDING' and changed_at < ? order by changed_at limit 100")
                .param(OffsetDateTime.now(ZoneOffset.UTC).minus(age))
                .query(Payment.class)
                .list();
    }

    /**
     * Records the outcome of one request, and returns the order's status. A rejection ends the attempt only if no other
     * request with its key is in doubt, because one that timed out or is still running may have charged the shopper.
     */
    @Timeout(name = "writes")
    @Transactional
    public OrderStatus record(Payment payment, ChargeOutcome outcome) {
        String assignments = switch (outcome) {
            case APPROVED -> "status = 'PAID'";
            case DECLINED -> "status = 'DECLINED'";
            case REJECTED -> """
                            status = case when requests_in_doubt = 1 then 'DECLINED' else 'PENDING' end,
                            requests_in_doubt = requests_in_doubt - 1""";
            case POSTPONED -> "requests_in_doubt = requests_in_doubt - 1";
            case UNKNOWN -> "status = 'PENDING'";
        };
        updateIfPending(payment, assignments);
        return jdbc.sql(SELECT + "where id = ?")
                .param(payment.orderId())
                .query(Payment.class)
                .single()
                .status();
    }

    /**
     * The key keeps a late reply to an earlier attempt from changing the present one. The new {@code changed_at} sends a
     * payment that stays pending to the back of the queue.
     */
    private boolean updateIfPending(Payment payment, String assignments) {
        int updated = jdbc.sql("update orders set changed_at = current_timestamp, " + assignments
                        + " where id = ? and idempotency_key = ? and status = 'PENDING'")
                .params(payment.orderId(), payment.idempotencyKey())
                .update();
        return updated == 1;
    }
}
