package com.example.shop.webflux;

import dev.resilience.core.Guard;
import dev.resilience.core.Resilience;
import dev.resilience.core.reactor.ReactorGuard;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.shop.StalledServer;
import com.example.shop.WebContract;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

class AppTest extends WebContract {
    @Test
    void thereIsNoServletApi() {
        assertThat(ClassUtils.isPresent("jakarta.servlet.Filter", null)).isFalse();
    }

    @Test
    void aWebClientEndsAtTheDeadline() throws Exception {
        WebClient client = app.getBean(WebClient.Builder.class).build();
        Function<String, Mono<String>> get = url -> client.get().uri(url).retrieve().bodyToMono(String.class);
        Guard guard = app.getBean(Resilience.class).guard("lambda");
        StalledServer.assertStoppedAtTheDeadline(
                url -> get.apply(url).block(),
                url -> ReactorGuard.mono(guard, () -> get.apply(url)).block());
    }
}
