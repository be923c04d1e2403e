package dev.resilience.shop.activity;

import static dev.resilience.core.Priority.P3;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.catalog.Product;
import java.util.List;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Activity {
    private final JdbcClient jdbc;

    Activity(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Keeps one row for each shopper and product, and returns whether the view was recorded. */
    @Degradable(name = "behaviour-tracking", priority = P3, writes = true, fallback = "notRecorded")
    @Timeout(name = "writes")
    @Transactional
    public boolean recordView(String shopper, long productId) {
        jdbc.sql(
                        "insert into views (shopper, product_id) select ?, id from products where id = ? on conflict do nothing")
                .params(shopper, productId)
                .update();
        return jdbc.sql(
                                "update views set times = times + 1, viewed_at = current_timestamp where shopper = ? and product_id = ?")
                        .params(shopper, productId)
                        .update()
                == 1;
    }

    boolean notRecorded() {
        return false;
    }

    @Degradable(name = "recently-viewed", priority = P3, fallback = Degradable.EMPTY)
    @Timeout(name = "reads")
    public List<Product> recentlyViewed(String shopper) {
        return jdbc.sql(
                        "select products.* from views join products on id = product_id where shopper = ? order by viewed_at desc limit 3")
                .param(shopper)
                .query(Product.class)
                .list();
    }
}
