package dev.resilience.internal.methods;

import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.GuardSettings;
import org.jspecify.annotations.Nullable;

/** A declaration on a method, and its guard bound to that method. */
record BoundGuard(Declaration declaration, NamedGuard.Binding binding) {
    GuardSettings settings() {
        return binding.settings();
    }

    /** The reference to a fallback method, if this guard has one. */
    @Nullable
    String fallback() {
        return CallSite.EMPTY_FALLBACK.equals(settings().fallback())
                ? null
                : settings().fallback();
    }
}
