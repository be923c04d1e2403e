package dev.resilience.shop.catalog;

import static dev.resilience.core.Priority.P2;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

@Service
public class LiveStock {
    public record Level(String stock, boolean soldOut) {}

    private static final Level SOLD_OUT = new Level("Sold out", true);

    private final JdbcClient jdbc;
    private volatile List<Long> soldOut = List.of();

    LiveStock(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Degradable(name = "live-stock", priority = P2, fallback = "lastKnown")
    @Timeout(name = "reads")
    public Level of(long productId) {
        int available = jdbc.sql("select available from stock where product_id = ?")
                .param(productId)
                .query(Integer.class)
                .optional()
                .orElseThrow(() -> new NoSuchProductException(productId));
        return available == 0 ? SOLD_OUT : new Level(available + " left", false);
    }

    /** The answer may be a second old. That is safe, because checkout checks the stock again. */
    Level lastKnown(long productId) {
        return soldOut.contains(productId) ? SOLD_OUT : new Level("In stock", false);
    }

    /** The ids of the products that were sold out about a second ago. */
    public List<Long> soldOut() {
        return soldOut;
    }

    @Scheduled(fixedDelay = 1000)
    void findSoldOut() {
        soldOut = jdbc.sql("select product_id from stock where available = 0 order by product_id")
                .query(Long.class)
                .list();
    }
}
