package dev.resilience.shop.partners;

import java.io.IOException;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;

/** Picks five of the twelve products, always the same for one shopper. */
@Component
class FakeRecommender extends FakeService {
    FakeRecommender() throws IOException {}

    @Override
    Object answer(JsonNode request, @Nullable String idempotencyKey) {
        var random = new Random(request.path("shopper").asString().hashCode());
        return Map.of("productIds", random.ints(1, 13).distinct().limit(5).toArray());
    }
}
