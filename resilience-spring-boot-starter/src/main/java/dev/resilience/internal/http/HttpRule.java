package dev.resilience.internal.http;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.Map;

/** One rule, which is also one kind of work to automatic shedding. */
final class HttpRule extends LiveSettings<RuleSettings> {
    final String name;
    final RuleAdmission admittance;

    HttpRule(Engine engine, String name, Map<String, SettingValue> stated) {
        super(engine::publish, "http.rules." + name, new Schema<>(RuleSettings.class), stated);
        this.name = name;
        admittance = new RuleAdmission(engine, guardName(name));
        if (settings().priority() != null) {
            engine.overload().expectPriorities();
        }
    }

    /** What the rule's timeout is called, and its refusals. */
    static String guardName(String rule) {
        return "http-" + rule;
    }
}
