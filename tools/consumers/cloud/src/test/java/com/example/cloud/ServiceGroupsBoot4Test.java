package com.example.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.client.circuitbreaker.httpservice.HttpServiceFallback;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.ImportHttpServices;

class ServiceGroupsBoot4Test {
    public interface Stock {
        @GetExchange("/do/broken")
        String get();
    }

    public interface Prices {
        @GetExchange("/do/broken")
        String get();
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
    static class Caller {}

    @Test
    void onlyAGroupThatAsksGetsABreaker() {
        try (var app = Peer.start(
                Caller.class,
                "spring.http.serviceclient.stock.base-url=" + Peer.URL,
                "spring.http.serviceclient.prices.base-url=" + Peer.URL,
                "resilience.circuit-breakers.stock.window=2")) {
            assertThat(app.getBean(Stock.class).get()).isEqualTo("fallback");
            assertThatThrownBy(app.getBean(Prices.class)::get).isInstanceOf(HttpServerErrorException.class);
        }
    }
}
