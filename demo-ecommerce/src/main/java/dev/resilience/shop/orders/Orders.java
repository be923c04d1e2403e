package dev.resilience.shop.orders;

import static dev.resilience.core.Priority.P0;
import static dev.resilience.core.Priority.P1;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

@Service
class Orders {
    /** If there are older orders, {@code next} is the value of {@code before} that gets them. */
    record Page(List<Order> orders, @Nullable Long next) {}

    private static final int PAGE_SIZE = 20;

    private final JdbcClient jdbc;

    Orders(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** A shopper cannot pay for an order without seeing it, so open orders are P0, unlike the history. */
    @Degradable(name = "payment", priority = P0)
    @Retry(name = "core-reads")
    @Timeout(name = "reads")
    public List<Order> open(String shopper) {
        return jdbc.sql("""
                        select * from orders
                        where shopper = ? and status in ('UNPAID', 'PENDING', 'DECLINED') order by id desc""").param(shopper).query((row, n) -> Order.from(row)).list();
    }

    @Degradable(name = "order-history", priority = P1)
    @Timeout(name = "reads")
    public Page history(String shopper, long before) {
        List<Order> orders = jdbc.sql("select * from orders where shopper = ? and id < ? order by id desc limit ?")
                .params(shopper, before, PAGE_SIZE + 1)
                .query((row, n) -> Order.from(row))
                .list();
        return orders.size() > PAGE_SIZE
                ? new Page(
                        orders.subList(0, PAGE_SIZE), orders.get(PAGE_SIZE - 1).id())
                : new Page(orders, null);
    }

    @Degradable(name = "shipment-tracking", priority = P1)
    @Timeout(name = "reads")
    public String shipment(String shopper, long orderId) {
        return jdbc.sql("select * from orders where id = ? and shopper = ?")
                .params(orderId, shopper)
                .query((row, n) -> Order.from(row))
                .optional()
                .map(Order::shipment)
                .orElseThrow(() -> noPaidOrder(orderId));
    }

    /** Only records the request. No money moves. */
    @Degradable(name = "refund-requests", priority = P1, writes = true)
    @Timeout(name = "writes")
    @Transactional
    public void requestRefund(String shopper, long orderId) {
        int found = jdbc.sql(
                        "update orders set refund_requested = true where id = ? and shopper = ? and status = 'PAID'")
                .params(orderId, shopper)
                .update();
        if (found == 0) {
            throw noPaidOrder(orderId);
        }
    }

    private static ResponseStatusException noPaidOrder(long orderId) {
        return new ResponseStatusException(HttpStatus.NOT_FOUND, "You have no paid order " + orderId + ".");
    }
}
