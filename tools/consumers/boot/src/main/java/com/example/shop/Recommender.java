package com.example.shop;

import java.util.List;
import org.springframework.stereotype.Component;

/** Stands for another service, which fails for user 13. */
@Component
public class Recommender {
    public List<String> suggest(long userId) {
        if (userId == 13) {
            throw new IllegalStateException("down");
        }
        return List.of("teapot");
    }
}
