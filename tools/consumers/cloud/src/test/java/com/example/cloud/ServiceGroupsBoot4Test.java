package com.example.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.client.circuitbreaker.httpservice.HttpServiceFallback;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;

class ServiceGroupsBoot4Test {
    public interface Stock {
        @GetExchange("/do/broken")
        String get();
    }

    public interface Prices {
        @GetExchange("/do/broken")
        String get();
    }

    public interface Reviews {
        @GetExchange("/do/broken")
        Mono<String> get();
    }

    public static class NoReviews {
        public Mono<String> get() {
            return Mono.just("fallback");
        }
    }

    public static class NoStock {
        public String get() {
            return "fallback";
        }
    }

    @EnableAutoConfiguration
    @ImportHttpServices(group = "stock", types = Stock.class)
    @ImportHttpServices(group = "prices", types = Prices.class)
    @HttpServiceFallback(value = NoStock.class, group = "stock")
    @ImportHttpServices(group = "reviews", types = Reviews.class, clientType = ClientType.WEB_CLIENT)
    @HttpServiceFallback(value = NoReviews.class, group = "reviews")
    static class Caller {
        @Bean
        WebClientHttpServiceGroupConfigurer baseUrl() {
            return groups -> groups.forEachClient((group, builder) -> builder.baseUrl(Peer.URL));
        }
    }

    @Test
    void onlyAGroupThatAsksGetsABreaker() {
        try (var app = Peer.start(
                Caller.class,
                "spring.http.serviceclient.stock.base-url=" + Peer.URL,
                "spring.http.serviceclient.prices.base-url=" + Peer.URL,
                "spring.http.serviceclient.reviews.base-url=" + Peer.URL,
                "resilience.circuit-breakers.stock.window=2")) {
            assertThat(app.getBean(Stock.class).get()).isEqualTo("fallback");
            assertThat(app.getBean(Reviews.class).get().block()).isEqualTo("fallback");
            assertThatThrownBy(app.getBean(Prices.class)::get).isInstanceOf(HttpServerErrorException.class);
        }
    }
}
