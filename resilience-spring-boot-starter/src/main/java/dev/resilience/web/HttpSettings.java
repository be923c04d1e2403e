package dev.resilience.web;

import dev.resilience.core.Reason;
import dev.resilience.core.settings.Checks;
import dev.resilience.core.settings.Names;
import dev.resilience.core.settings.Values;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The settings under {@code resilience.http}.
 *
 * @param status another HTTP status for a reason, such as {@code overloaded: 503}
 */
public record HttpSettings(Map<String, Integer> status) {
    public HttpSettings {
        List<String> reasons = Stream.of(Reason.values()).map(Values::format).toList();
        Checks checks = new Checks();
        status.forEach((reason, code) -> checks.that(
                        reasons.stream().anyMatch(known -> Names.same(known, reason.replace(".", ""))),
                        "status." + reason + ": there is no such reason." + Names.suggest(reason, reasons))
                .that(
                        code >= 400 && code <= 599,
                        "status." + reason + " is " + code + ". It must be from 400 to 599."));
        checks.done();
    }

    public int statusOf(Reason reason) {
        return status.entrySet().stream()
                .filter(each -> Names.same(each.getKey().replace(".", ""), reason.name()))
                .mapToInt(Map.Entry::getValue)
                .findFirst()
                .orElse(reason.status());
    }
}
