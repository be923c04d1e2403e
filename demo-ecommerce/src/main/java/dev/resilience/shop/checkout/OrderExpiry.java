package dev.resilience.shop.checkout;

import static dev.resilience.core.Priority.P0;
import static dev.resilience.core.Priority.P1;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.FeatureOffException;
import dev.resilience.shop.ShopSettings;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;
import org.springframework.transaction.support.TransactionTemplate;

/** Gives back the stock of the orders that were not paid in time. */
@Service
public class OrderExpiry {
    record Line(long productId, int quantity) {}

    private final JdbcClient jdbc;
    private final TransactionTemplate transaction;
    private final Duration payWithin;

    OrderExpiry(JdbcClient jdbc, TransactionTemplate transaction, ShopSettings settings) {
        this.jdbc = jdbc;
        this.transaction = transaction;
        this.payWithin = settings.payWithin();
    }

    /** It has the priority of payment, so read-only mode stops both or neither. */
    @Degradable(name = "order-expiry", priority = P0, writes = true)
    public void expireOverdue() {
        jdbc.sql("select id from orders where status in ('UNPAID', 'DECLINED') and pay_by < ? order by id limit 100")
                .param(OffsetDateTime.now(ZoneOffset.UTC))
                .query(Long.class)
                .list()
                .forEach(id -> transaction.executeWithoutResult(status -> expire(id)));
    }

    /** Gives the full time to pay again to each open order that was not yet overdue at this time. */
    @Degradable(name = "order-expiry", priority = P0, writes = true)
    public void renewDeadlinesAfter(OffsetDateTime time) {
        jdbc.sql("update orders set pay_by = ? where status in ('UNPAID', 'PENDING', 'DECLINED') and pay_by >= ?")
                .params(OffsetDateTime.now(ZoneOffset.UTC).plus(payWithin), time)
                .update();
    }

    /**
     * A payment begins by changing the same row from the same states, so only one of the two can win. A pending order
     * never expires, because its money may have moved.
     */
    private void expire(long orderId) {
        int expired = jdbc.sql("""
                        update orders set status = 'EXPIRED', changed_at = current_timestamp
                        where id = ? and status in ('UNPAID', 'DECLINED')""").param(orderId).update();
        if (expired == 0) {
            return;
        }
        // Products are locked in the same order as at checkout, so the two cannot deadlock.
        List<Line> lines = jdbc.sql(
                        "select product_id, quantity from order_lines where order_id = ? order by product_id")
                .param(orderId)
                .query(Line.class)
                .list();
        for (Line line : lines) {
            jdbc.sql("update stock set available = available + ?, sold = sold - ? where product_id = ?")
                    .params(line.quantity(), line.quantity(), line.productId())
                    .update();
        }
    }

    /** Expired orders hold no stock, so nothing else limits their number. */
    @Scheduled(fixedDelay = 60_000)
    @Degradable(name = "order-cleanup", priority = P1, writes = true, fallback = "skip")
    public void deleteExpired() {
        jdbc.sql("delete from orders where status = 'EXPIRED' and changed_at < current_timestamp - interval '1' day")
                .update();
    }

    void skip(FeatureOffException off) {}
}
