package dev.resilience.shop.cart;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.catalog.NoSuchProductException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

@Service
public class Carts {
    private final JdbcClient jdbc;

    Carts(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Degradable(name = "cart", priority = P0)
    @Retry(name = "core-reads")
    @Timeout(name = "reads")
    public Cart of(String shopper) {
        return read(shopper);
    }

    /** Sets how many of a product the cart holds. Zero takes it out. */
    @Degradable(name = "cart", priority = P0, writes = true)
    @Timeout(name = "writes")
    @Transactional
    public Cart put(String shopper, long productId, int quantity) {
        checkQuantity(quantity);
        lock(shopper);
        jdbc.sql("delete from cart_lines where shopper = ? and product_id = ?")
                .params(shopper, productId)
                .update();
        if (quantity > 0) {
            int added = jdbc.sql(
                            "insert into cart_lines (shopper, product_id, quantity) select ?, id, ? from products where id = ?")
                    .params(shopper, quantity, productId)
                    .update();
            if (added == 0) {
                throw new NoSuchProductException(productId);
            }
        }
        return read(shopper);
    }

    /** Leaves at most this many of a product in the cart. It never adds any, and is safe to repeat. */
    @Degradable(name = "cart", priority = P0, writes = true)
    @Timeout(name = "writes")
    @Transactional
    public Cart reduce(String shopper, long productId, int keep) {
        checkQuantity(keep);
        lock(shopper);
        jdbc.sql("update cart_lines set quantity = ? where shopper = ? and product_id = ? and quantity > ?")
                .params(keep, shopper, productId, keep)
                .update();
        jdbc.sql("delete from cart_lines where shopper = ? and quantity = 0")
                .param(shopper)
                .update();
        return read(shopper);
    }

    /** Empties the cart and returns what it held. Of two callers at once, the second gets an empty cart. */
    @Transactional
    public Cart take(String shopper) {
        lock(shopper);
        Cart cart = read(shopper);
        jdbc.sql("delete from cart_lines where shopper = ?").param(shopper).update();
        return cart;
    }

    private static void checkQuantity(int quantity) {
        if (quantity < 0 || quantity > 99) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "The quantity must be from 0 to 99.");
        }
    }

    private void lock(String shopper) {
        jdbc.sql("select name from shoppers where name = ? for update")
                .param(shopper)
                .query()
                .singleValue();
    }

    private Cart read(String shopper) {
        return Cart.of(jdbc.sql("""
                        select product_id, name, price_cents, quantity
                        from cart_lines join products on id = product_id
                        where shopper = ? order by product_id""").param(shopper).query(Cart.Line.class).list());
    }
}
