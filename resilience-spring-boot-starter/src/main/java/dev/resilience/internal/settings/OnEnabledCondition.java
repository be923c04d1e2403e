package dev.resilience.internal.settings;

import dev.resilience.core.spi.settings.Text;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Only false, no or off disables the starter. A misspelled value leaves it enabled, and is then reported. */
public final class OnEnabledCondition implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return !Text.fold(context.getEnvironment().getProperty("resilience.enabled", ""))
                .strip()
                .matches("(?i)[\"“]?(false|no|off)[\"”]?");
    }
}
