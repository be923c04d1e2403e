package dev.resilience.shop.recommendations;

import static dev.resilience.core.Priority.P2;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.catalog.Product;
import jakarta.annotation.PostConstruct;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Service;

@Service
class Recommendations {
    record Shelf(boolean personal, List<Product> products) {}

    private final JdbcClient jdbc;
    private final Recommender recommender;
    private volatile List<Product> bestSellers = List.of();

    Recommendations(JdbcClient jdbc, Recommender recommender) {
        this.jdbc = jdbc;
        this.recommender = recommender;
    }

    /** Falls back to the shopper's own last picks, and then to the best sellers. */
    @Degradable(name = "recommendations", priority = P2, stale = "10m", fallback = "bestSellers")
    @Timeout(name = "recommendations", duration = "600ms")
    public Shelf forShopper(String shopper) {
        List<Long> ids = recommender.picksFor(shopper);
        return new Shelf(
                true,
                ids.isEmpty()
                        ? List.of()
                        : jdbc.sql("select * from products where id in (:ids) order by id")
                                .param("ids", ids)
                                .query(Product.class)
                                .list());
    }

    /** Answers from memory, because a fallback often runs when the database is overloaded. */
    Shelf bestSellers() {
        return new Shelf(false, bestSellers);
    }

    @PostConstruct
    @Scheduled(initialDelay = 60_000, fixedDelay = 60_000)
    void countBestSellers() {
        bestSellers = jdbc.sql("""
                        select products.* from products left join stock on product_id = id
                        order by coalesce(sold, 0) desc, price_cents limit 10""").query(Product.class).list();
    }
}
