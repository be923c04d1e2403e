package dev.resilience.web.rules;

import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.Map;

/** One rule, which is also one kind of work to automatic shedding. */
final class HttpRule extends Tunable<RuleSettings> {
    final String name;
    final Admittance admittance;

    HttpRule(Registry registry, String name, Map<String, Stated> stated) {
        super(registry.engine(), "http.rules." + name, new Schema<>(RuleSettings.class), stated);
        this.name = name;
        admittance = new Admittance(registry, guardName(name));
        if (settings().priority() != null) {
            registry.shedding().expectPriorities();
        }
    }

    /** What the rule's timeout is called, and its refusals. */
    static String guardName(String rule) {
        return "http-" + rule;
    }
}
