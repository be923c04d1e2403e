package dev.resilience.shop.catalog;

import static dev.resilience.core.Priority.P2;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.web.server.ResponseStatusException;

@Service
public class LiveStock {
    private final JdbcClient jdbc;

    LiveStock(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Degradable(name = "live-stock", priority = P2, fallback = "inStock")
    @Timeout(name = "reads")
    public String label(long productId) {
        int available = jdbc.sql("select available from stock where product_id = ?")
                .param(productId)
                .query(Integer.class)
                .optional()
                .orElseThrow(() ->
                        new ResponseStatusException(HttpStatus.NOT_FOUND, "There is no product " + productId + "."));
        return available == 0 ? "Sold out" : available + " left";
    }

    /** A safe guess, because checkout has the last word on stock. */
    String inStock() {
        return "In stock";
    }
}
