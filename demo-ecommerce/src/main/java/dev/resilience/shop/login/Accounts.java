package dev.resilience.shop.login;

import static dev.resilience.core.Priority.P0;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.stereotype.Service;

@Service
class Accounts implements UserDetailsService {
    private final JdbcClient jdbc;

    Accounts(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @Override
    @Degradable(name = "login", priority = P0)
    @Retry(name = "core-reads")
    @Timeout(name = "reads")
    public UserDetails loadUserByUsername(String name) {
        // PostgreSQL answers a NUL in a parameter with an error, which would look like an outage.
        if (name.contains("\0")) {
            throw new UsernameNotFoundException("No such shopper");
        }
        return jdbc.sql("select password from shoppers where name = ?")
                .param(name)
                .query(String.class)
                .optional()
                .map(hash ->
                        User.withUsername(name).password(hash).roles("SHOPPER").build())
                .orElseThrow(() -> new UsernameNotFoundException("No such shopper"));
    }
}
