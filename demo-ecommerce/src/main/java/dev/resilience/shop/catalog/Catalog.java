package dev.resilience.shop.catalog;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;

@Service
@Degradable(name = "catalog", priority = P0)
@Retry(name = "core-reads")
@Timeout(name = "reads")
public class Catalog {
    private final JdbcClient jdbc;

    Catalog(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    public List<Product> all() {
        return jdbc.sql("select * from products order by id")
                .query(Product.class)
                .list();
    }

    public Product find(long id) {
        return jdbc.sql("select * from products where id = ?")
                .param(id)
                .query(Product.class)
                .optional()
                .orElseThrow(() -> new NoSuchProductException(id));
    }
}
