package dev.resilience.shop.orders;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;

/** Only an order that can be paid has {@code secondsLeft}, and only a paid one has a {@code shipment}. */
record Order(
        long id,
        int totalCents,
        OrderStatus status,
        @Nullable Long secondsLeft,
        @Nullable String shipment,
        boolean refundRequested) {
    private static final Duration DELIVERY = Duration.ofMinutes(2);

    static Order from(ResultSet row) throws SQLException {
        var status = OrderStatus.valueOf(row.getString("status"));
        boolean payable = status == OrderStatus.UNPAID || status == OrderStatus.DECLINED;
        Duration left = Duration.between(Instant.now(), row.getObject("pay_by", OffsetDateTime.class));
        return new Order(
                row.getLong("id"),
                row.getInt("total_cents"),
                status,
                payable ? Math.max(0, left.toSeconds()) : null,
                status == OrderStatus.PAID ? shipment(row.getObject("shipped_at", OffsetDateTime.class)) : null,
                row.getBoolean("refund_requested"));
    }

    private static String shipment(@Nullable OffsetDateTime shippedAt) {
        if (shippedAt == null) {
            return "Being packed";
        }
        return shippedAt.toInstant().plus(DELIVERY).isAfter(Instant.now()) ? "On its way" : "Delivered";
    }
}
