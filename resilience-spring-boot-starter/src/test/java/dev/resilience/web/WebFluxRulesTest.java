package dev.resilience.web;

import dev.resilience.Server;
import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;

class WebFluxRulesTest extends RulesContract {
    @Override
    Server start(String... properties) {
        return new Server(WebApplicationType.REACTIVE, List.of(Api.class, Accounts.class), properties);
    }

    @Override
    String hostileStrategy() {
        return "native";
    }

    static class Accounts {
        @Bean
        MapReactiveUserDetailsService users() {
            return new MapReactiveUserDetailsService(USERS);
        }
    }
}
