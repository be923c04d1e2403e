package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.Setting;
import java.util.List;

/**
 * The settings directly under {@code resilience}.
 *
 * @param enabled false turns every guard off
 * @param unused whether an unused entry stops start-up or only logs a warning
 * @param faultsAllowed whether operators may run fault drills
 * @param businessErrors exceptions that are business errors everywhere
 */
public record StarterSettings(
        @Setting("true") boolean enabled,
        @Setting("fail") Unused unused,
        @Setting("false") boolean faultsAllowed,
        List<Class<? extends Throwable>> businessErrors) {
    public enum Unused {
        FAIL,
        WARN
    }
}
