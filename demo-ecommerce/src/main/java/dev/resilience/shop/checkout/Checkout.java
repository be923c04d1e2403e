package dev.resilience.shop.checkout;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.ShopSettings;
import dev.resilience.shop.cart.Cart;
import dev.resilience.shop.cart.Carts;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Objects;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Checkout {
    record PlacedOrder(long id, int totalCents) {}

    private final JdbcClient jdbc;
    private final Carts carts;
    private final Duration payWithin;

    Checkout(JdbcClient jdbc, Carts carts, ShopSettings settings) {
        this.jdbc = jdbc;
        this.carts = carts;
        this.payWithin = settings.payWithin();
    }

    /** Orders the cart if it is still the one that the shopper was shown. An exception rolls everything back. */
    @Degradable(name = "checkout", priority = P0, writes = true)
    @RateLimited(name = "orders-per-user", rate = "60/m", per = "#shopper")
    @CircuitBreaker(name = "checkout", openFor = "5s")
    @Timeout(name = "writes")
    @Transactional
    public PlacedOrder place(String shopper, Cart shown) {
        Cart cart = carts.take(shopper);
        if (cart.lines().isEmpty() || !cart.equals(shown)) {
            throw new CartChangedException(cart);
        }
        var key = new GeneratedKeyHolder();
        jdbc.sql("insert into orders (shopper, total_cents, pay_by) values (?, ?, ?)")
                .params(
                        shopper,
                        cart.totalCents(),
                        OffsetDateTime.now(ZoneOffset.UTC).plus(payWithin))
                .update(key, "id");
        long id = Objects.requireNonNull(key.getKey()).longValue();
        // Every order locks its products in the same order, so two cannot deadlock.
        for (Cart.Line line : cart.lines()) {
            takeStock(line);
            jdbc.sql("insert into order_lines (order_id, product_id, quantity, price_cents) values (?, ?, ?, ?)")
                    .params(id, line.productId(), line.quantity(), line.priceCents())
                    .update();
        }
        return new PlacedOrder(id, cart.totalCents());
    }

    /** One statement checks and takes the stock, so two shoppers cannot both get the last one. */
    private void takeStock(Cart.Line line) {
        int taken = jdbc.sql("""
                        update stock set available = available - :n, sold = sold + :n
                        where product_id = :product and available >= :n""")
                .param("n", line.quantity())
                .param("product", line.productId())
                .update();
        if (taken == 0) {
            throw new SoldOutException(line.name());
        }
    }
}
