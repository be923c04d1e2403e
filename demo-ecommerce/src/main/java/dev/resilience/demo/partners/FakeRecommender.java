package dev.resilience.demo.partners;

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
    Answer answer(JsonNode request, @Nullable String idempotencyKey) {
        var random = new Random(request.path("shopper").asString().hashCode());
        return new Answer(
                200, Map.of("productIds", random.ints(1, 13).distinct().limit(5).toArray()));
    }
}
