package dev.resilience.demo.partners;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Gives one answer for each idempotency key, as a real gateway does. Its ledger has an entry for each paid order, so the
 * shop's stock bounds it. It remembers the latest 10,000 declines.
 */
@Component
public class FakeGateway extends FakeService {
    public record Charge(long orderId, int amountCents) {}

    private static final int KEPT_DECLINES = 10_000;

    private final Map<String, Charge> ledger = new HashMap<>();
    private final Set<String> declined = new LinkedHashSet<>();

    FakeGateway() throws IOException {}

    @Override
    synchronized Answer answer(JsonNode request, @Nullable String idempotencyKey) {
        String key = idempotencyKey == null ? UUID.randomUUID().toString() : idempotencyKey;
        if (declined.contains(key) || (switches().declining() && !ledger.containsKey(key))) {
            if (declined.add(key) && declined.size() > KEPT_DECLINES) {
                declined.remove(declined.iterator().next());
            }
            return new Answer(402, Map.of("error", "Card declined"));
        }
        return new Answer(
                200, ledger.computeIfAbsent(key, unused -> JsonMapper.shared().treeToValue(request, Charge.class)));
    }

    /** The approved charges. */
    public synchronized List<Charge> charges() {
        return List.copyOf(ledger.values());
    }
}
