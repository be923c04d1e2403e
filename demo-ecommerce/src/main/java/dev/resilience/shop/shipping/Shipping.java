package dev.resilience.shop.shipping;

import static dev.resilience.core.Priority.P2;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.FeatureOffException;
import dev.resilience.shop.ShopSettings;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

/**
 * A job that waits and loses nothing. Under overload the starter makes it wait for its connection behind the shoppers,
 * and never refuses it. While it is switched off, its work stays in the table.
 */
@Service
class Shipping {
    private final JdbcClient jdbc;
    private final Duration shipAfter;

    Shipping(JdbcClient jdbc, ShopSettings settings) {
        this.jdbc = jdbc;
        this.shipAfter = settings.shipAfter();
    }

    @Scheduled(fixedDelay = 1000)
    @Degradable(name = "shipping", priority = P2, writes = true, fallback = "skip")
    public void shipPaidOrders() {
        jdbc.sql(
                        "select id from orders where status = 'PAID' and shipped_at is null and changed_at < ? order by id limit 100")
                .param(OffsetDateTime.now(ZoneOffset.UTC).minus(shipAfter))
                .query(Long.class)
                .list()
                .forEach(this::ship);
    }

    /** Takes only this exception, so that a real failure is still logged. */
    void skip(FeatureOffException off) {}

    private void ship(long orderId) {
        jdbc.sql("update orders set shipped_at = current_timestamp where id = ? and shipped_at is null")
                .param(orderId)
                .update();
    }
}
