package dev.resilience.internal.http;

import dev.resilience.Server;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;

class WebFluxRulesTest {
    private static Server serverWith(String... properties) {
        return new Server(WebApplicationType.REACTIVE, List.of(RuledServer.Api.class, Accounts.class), properties);
    }

    static class Accounts {
        @Bean
        MapReactiveUserDetailsService users() {
            return new MapReactiveUserDetailsService(RuledServer.USERS);
        }
    }

    @Nested
    class Limits extends LimitsContract {
        @Override
        Server start(String... properties) {
            return serverWith(properties);
        }
    }

    @Nested
    class Callers extends CallersContract {
        @Override
        Server start(String... properties) {
            return serverWith(properties);
        }

        @Override
        String hostileStrategy() {
            return "native";
        }
    }

    @Nested
    class Deadlines extends DeadlinesContract {
        @Override
        Server start(String... properties) {
            return serverWith(properties);
        }
    }
}
