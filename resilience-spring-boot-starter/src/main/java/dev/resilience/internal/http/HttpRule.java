package dev.resilience.internal.http;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.Map;

/** One HTTP rule. Load shedding treats its requests as one kind of work. */
public final class HttpRule extends LiveSettings<RuleSettings> {
    public static final Schema<RuleSettings> SCHEMA = new Schema<>(RuleSettings.class);

    final String name;
    final RuleAdmission admission;

    /** Creates a rule that has no effect until it is passed to {@link HttpRules#install}. */
    public HttpRule(Engine engine, String name, Map<String, SettingValue> stated) {
        super(engine::publish, "http.rules." + name, SCHEMA, stated);
        this.name = name;
        admission = new RuleAdmission(engine, guardName(name));
    }

    /** The guard name of the rule's timeout, which also appears in its refusals. */
    public static String guardName(String rule) {
        return "http-" + rule;
    }
}
