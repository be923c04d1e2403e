package dev.resilience.shop.partners;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Charges once for each idempotency key. Its ledger has an entry for each order, so the shop's stock bounds it. */
@Component
public class FakeGateway extends FakeService {
    public record Charge(long orderId, int amountCents) {}

    private final Map<String, Charge> ledger = new ConcurrentHashMap<>();

    FakeGateway() throws IOException {}

    @Override
    Object answer(JsonNode request, @Nullable String idempotencyKey) {
        return ledger.computeIfAbsent(
                idempotencyKey == null ? UUID.randomUUID().toString() : idempotencyKey,
                key -> JsonMapper.shared().treeToValue(request, Charge.class));
    }

    /** Every time that money moved. */
    public List<Charge> charges() {
        return List.copyOf(ledger.values());
    }
}
