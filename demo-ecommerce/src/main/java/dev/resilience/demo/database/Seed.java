package dev.resilience.demo.database;

import dev.resilience.shop.ShopSettings;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.crypto.bcrypt.BCryptPasswordEncoder;
import org.springframework.stereotype.Component;

/** Adds the shoppers and the stock that the settings ask for. Rows that exist are left alone. */
@Component
class Seed {
    Seed(JdbcTemplate jdbc, ShopSettings settings) {
        // One hash for all, since hashing thousands of passwords would take minutes.
        String hash = "{bcrypt}" + new BCryptPasswordEncoder(settings.passwordCost()).encode("demo");
        jdbc.batchUpdate(
                "insert into shoppers (name, password) values (?, ?) on conflict do nothing",
                IntStream.rangeClosed(1, settings.shoppers())
                        .mapToObj(n -> new Object[] {"shopper" + n, hash})
                        .toList());
        jdbc.update(
                "insert into stock (product_id, available) select id, ? from products on conflict do nothing",
                settings.stock());
    }
}
