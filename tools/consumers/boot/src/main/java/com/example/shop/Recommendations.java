package com.example.shop;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import java.util.List;
import org.springframework.stereotype.Service;

@Service
public class Recommendations {
    private final Recommender recommender;

    public Recommendations(Recommender recommender) {
        this.recommender = recommender;
    }

    @Degradable(name = "recommendations", fallback = "bestSellers")
    @CircuitBreaker(name = "recommender", window = "4", openFor = "30s")
    @Timeout("10s")
    public List<String> recommend(long userId) {
        return recommender.suggest(userId);
    }

    private List<String> bestSellers() {
        return List.of("best seller");
    }
}
