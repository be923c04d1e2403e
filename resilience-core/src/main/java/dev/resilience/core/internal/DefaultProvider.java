package dev.resilience.core.internal;

import dev.resilience.core.Deadline;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Request;
import java.util.Optional;
import java.util.Set;

/** The service through which the API and the SPI find the engine. */
public final class DefaultProvider implements Resilience.Provider, Engine.Factory {
    @Override
    public Engine create(TimeSource time, Host host) {
        return new DefaultEngine(time, host);
    }

    @Override
    public Resilience create(TimeSource time) {
        return create(time, Host.NONE).resilience();
    }

    @Override
    public Optional<Deadline> currentDeadline() {
        return Optional.ofNullable(CurrentCall.deadline());
    }

    @Override
    public Set<String> degradedFeatures() {
        Call call = CurrentCall.get();
        Request request = call == null ? CurrentCall.request() : call.request();
        return request == null ? Set.of() : request.degraded();
    }
}
