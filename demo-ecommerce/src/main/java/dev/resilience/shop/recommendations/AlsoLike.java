package dev.resilience.shop.recommendations;

import static dev.resilience.core.Priority.P3;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.catalog.Product;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

@Service
public class AlsoLike {
    private final JdbcClient jdbc;

    AlsoLike(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Degradable(name = "also-like", priority = P3, fallback = Degradable.EMPTY)
    @Timeout(name = "reads")
    public List<Product> similarTo(long productId) {
        return jdbc.sql("""
                        select other.* from products shown join products other on other.category = shown.category
                        where shown.id = ? and other.id <> shown.id order by other.id limit 3""").param(productId).query(Product.class).list();
    }
}
