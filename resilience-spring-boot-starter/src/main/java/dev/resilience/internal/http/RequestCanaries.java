package dev.resilience.internal.http;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.web.Canaries;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells the application which canaries the current request is in. */
final class RequestCanaries implements Canaries {
    private final HttpRuleDefinitions definitions;

    RequestCanaries(HttpRuleDefinitions definitions) {
        this.definitions = definitions;
    }

    @Override
    public boolean includes(String canary) {
        return isIn(canary, CurrentCall.request());
    }

    @Override
    public boolean includes(String canary, Map<String, Object> attributes) {
        return isIn(canary, attributes.get(RequestState.ATTRIBUTE));
    }

    private boolean isIn(String name, @Nullable Object current) {
        Canary canary = definitions.canaries.get(Names.squash(name));
        if (canary == null) {
            throw new IllegalArgumentException("There is no \"" + name + "\" among resilience.http.canaries."
                    + Names.suggest(
                            name,
                            definitions.canaries.values().stream()
                                    .map(each -> each.name)
                                    .toList()));
        }
        if (!(current instanceof RequestState request)) {
            return false;
        }
        if (!request.identified && request.awaitsInterceptors()) {
            return request.requiredMatch().canaries().contains(canary) && canary.includes(request);
        }
        return request.variants.contains(canary);
    }
}
