package dev.resilience.internal.http;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.Map;

/** One HTTP rule. Load shedding treats its requests as one kind of work. */
final class HttpRule extends LiveSettings<RuleSettings> {
    final String name;
    final RuleAdmission admission;

    HttpRule(Engine engine, String name, Map<String, SettingValue> stated) {
        super(engine::publish, "http.rules." + name, new Schema<>(RuleSettings.class), stated);
        this.name = name;
        admission = new RuleAdmission(engine, guardName(name));
        if (settings().priority() != null) {
            engine.overload().expectPriorities();
        }
    }

    /** The guard name of the rule's timeout, which also appears in its refusals. */
    static String guardName(String rule) {
        return "http-" + rule;
    }
}
