package dev.resilience.shop.recommendations;

import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Timeout;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
public class Recommender {
    record Picks(List<Long> productIds) {}

    private final RestClient http;

    Recommender(@Qualifier("recommenderClient") RestClient http) {
        this.http = http;
    }

    @Bulkhead(name = "recommender", limit = 20)
    @CircuitBreaker(name = "recommender", window = "10", minimumCalls = 5, openFor = "10s")
    @Timeout(name = "recommender", duration = "500ms")
    public List<Long> picksFor(String shopper) {
        return http.post()
                .uri("/picks")
                .body(Map.of("shopper", shopper))
                .retrieve()
                .requiredBody(Picks.class)
                .productIds();
    }
}
