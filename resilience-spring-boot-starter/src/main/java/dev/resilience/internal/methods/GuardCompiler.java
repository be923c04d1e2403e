package dev.resilience.internal.methods;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.Layers.Layer;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Joins annotations and settings into the registry's guards and each method's plan, and gathers every mistake on the
 * way. It starts from the declared types of all beans, lazy ones too. A class that shows only when its bean is created
 * joins then.
 */
public final class GuardCompiler {
    /** How the name of a client that is an HTTP rule begins. */
    public static final String RULE = "HTTP rule ";

    private static final Log LOG = LogFactory.getLog(GuardCompiler.class);

    private final SettingsTree tree;
    private final GuardedMethods methods;
    private final Engine engine;
    private final ConfigurableListableBeanFactory beans;
    private final MethodPlanner planner;
    private final GuardUsages usages = new GuardUsages();
    private final ReentrantLock lock = new ReentrantLock();
    private volatile SettingsTree latest;
    private boolean scanned;
    private boolean finished;

    /** A bean that applies guards to something other than methods. It calls {@link #use} as it is constructed. */
    public interface Client {
        /** The guards are now defined. Its mistakes go to the settings tree. */
        void bind();
    }

    public GuardCompiler(
            SettingsTree tree, GuardedMethods methods, Engine engine, ConfigurableListableBeanFactory beans) {
        this.tree = tree;
        this.latest = tree;
        this.methods = methods;
        this.engine = engine;
        this.beans = beans;
        this.planner = new MethodPlanner(tree, engine, beans);
        engine.sections().forEach(section -> planner.attempt(() -> section.restate(tree.claim(section.key())), ""));
    }

    public Engine engine() {
        return engine;
    }

    /** Notes a client's use of a name. It defines the guard if there is an entry, or the client states settings. */
    public void use(GuardKind kind, String name, String user, Map<String, SettingValue> stated) {
        SettingsTree.Id id = SettingsTree.Id.of(kind, name);
        SettingsTree.Entry entry = tree.entries().get(id);
        usages.addClient(id, user, stated);
        if (entry != null || !stated.isEmpty()) {
            usages.require(kind, entry != null ? entry.name() : name);
        }
    }

    /** Compiles all that has been found so far, and throws {@code SettingsException} if anything has a mistake. */
    public void compile() {
        compile(false);
    }

    /** The last check of start-up. Every singleton exists now, so what is still unused is a mistake. */
    public void finish() {
        beans.getBeanProvider(ProxyCheck.class).ifAvailable(check -> tree.report(check.checkSingletons(methods)));
        compile(true);
        tree.unknown(true).forEach(LOG::warn);
        usages.unusedIn(tree).forEach(LOG::warn);
    }

    private void compile(boolean last) {
        lock.lock();
        try {
            List<Client> clients = List.of();
            if (!scanned) {
                scanned = true;
                clients = beans.getBeanProvider(Client.class).stream().toList();
                scanBeanTypes();
                tree.entries().forEach(this::defineFromEntry);
            }
            compileFound();
            finished |= last;
            if (finished && tree.mistakes().isEmpty()) {
                planner.attempt(() -> tree.report(FallbackCycles.in(usages.methods(), beans)), "");
            }
            clients.forEach(Client::bind);
            Set<String> mistakes = new LinkedHashSet<>(tree.mistakes());
            if (last || !mistakes.isEmpty()) {
                mistakes.addAll(tree.unknown(false));
                List<String> unused = usages.unusedIn(tree);
                mistakes.addAll(unused.isEmpty() || UnusedEntries.areTolerated(tree, beans) ? List.of() : unused);
            }
            if (!mistakes.isEmpty()) {
                throw new SettingsException(mistakes);
            }
        } finally {
            lock.unlock();
        }
    }

    private void scanBeanTypes() {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            // A bean that exists was seen by the advisor, and its type may now be that of its proxy.
            if (type != null && !Modifier.isAbstract(type.getModifiers()) && !Proxy.isProxyClass(type)) {
                methods.of(type);
            }
        }
    }

    /** An entry may be complete only with an annotation that has not been seen yet, so only a standalone one must be. */
    private void defineFromEntry(SettingsTree.Id id, SettingsTree.Entry entry) {
        if (UnusedEntries.isStandalone(entry) && !tree.isFaulty(id)) {
            usages.require(entry.kind(), entry.name());
        }
    }

    private void compileFound() {
        Set<SettingsTree.Id> touched = new LinkedHashSet<>();
        for (GuardedMethod method : methods.takeUncompiled()) {
            for (Declaration declaration : method.declarations) {
                usages.addMethod(
                        method,
                        declaration,
                        engine.find(declaration.kind(), declaration.name()).isPresent());
                touched.add(declaration.id());
            }
        }
        usages.forEach((id, usage) -> {
            if (usage.uses.isEmpty() && engine.find(usage.kind, usage.name).isEmpty()) {
                touched.add(id);
            }
        });
        Set<GuardedMethod> affected = new LinkedHashSet<>();
        for (SettingsTree.Id id : touched) {
            GuardUsage usage = usages.get(id);
            define(id, usage);
            usage.uses.forEach(use -> affected.add(use.method()));
        }
        Map<GuardUsage, Map<String, SettingValue>> shared = new HashMap<>();
        Function<Declaration, Map<String, SettingValue>> settings = own -> layers(latest, own.id())
                .with(
                        Layer.ANNOTATIONS,
                        shared.computeIfAbsent(usages.get(own.id()), GuardUsage::sharedWithoutExpressions))
                .with(Layer.METHOD, own.attributes())
                .merge();
        affected.forEach(method -> planner.plan(method, settings));
        SelfCalls.in(affected).forEach(LOG::warn);
    }

    private void define(SettingsTree.Id id, GuardUsage usage) {
        if (!usage.uses.isEmpty()) {
            tree.report(usage.disagreements());
        }
        if (!tree.isFaulty(id)) {
            Map<String, SettingValue> stated = stated(latest, id, usage);
            planner.attempt(
                    () -> engine.find(usage.kind, usage.name)
                            .ifPresentOrElse(
                                    known -> known.restate(stated),
                                    () -> engine.define(usage.kind, usage.name, stated)),
                    usage.uses.isEmpty() ? "" : usage.uses.get(0).method() + ": ");
        }
    }

    /** All that is stated for a name, but for annotations. */
    private Layers layers(SettingsTree from, SettingsTree.Id id) {
        return from.layers(id).with(Layer.RULE, usages.statedByClients(id));
    }

    private Map<String, SettingValue> stated(SettingsTree from, SettingsTree.Id id, GuardUsage usage) {
        return layers(from, id).with(Layer.ANNOTATIONS, usage.shared()).merge();
    }

    /** What each guard would be given if the application had started with these settings. */
    public Map<NamedGuard<?>, Map<String, SettingValue>> statedUnder(SettingsTree other) {
        lock.lock();
        try {
            Map<NamedGuard<?>, Map<String, SettingValue>> stated = new LinkedHashMap<>();
            usages.forEach((id, usage) -> engine.find(usage.kind, usage.name)
                    .ifPresent(policy -> stated.put(policy, stated(other, id, usage))));
            return stated;
        } finally {
            lock.unlock();
        }
    }

    /** A class that joins after a refresh must not bring the old settings back. */
    public void refreshed(SettingsTree fresh) {
        latest = fresh;
    }

    /** Whether a timeout or a retry stands around a {@code Mono} or {@code Flux} method. */
    public boolean timesOrRetriesPublishers() {
        return usages.all().stream()
                .filter(usage -> usage.kind.is(Kind.TIMEOUT) || usage.kind.is(Kind.RETRY))
                .flatMap(usage -> usage.uses.stream())
                .anyMatch(use -> use.method().shape == ReturnShape.MONO || use.method().shape == ReturnShape.FLUX);
    }

    /** Whether any guard may run where there is no subscriber to ask who is calling. */
    public boolean guardsPlainCalls() {
        lock.lock();
        try {
            return tree.entries().values().stream().anyMatch(UnusedEntries::isStandalone)
                    || usages.anyMethod(method -> method.shape != ReturnShape.MONO && method.shape != ReturnShape.FLUX);
        } finally {
            lock.unlock();
        }
    }

    /** Whether nothing but HTTP rules uses the guards of this name. */
    public boolean onlyRulesUse(String name) {
        return GuardKind.all().stream()
                .flatMap(kind -> engine.find(kind, name).stream())
                .allMatch(guard -> {
                    List<String> users = methodsOf(guard);
                    return !guard.settings().standalone()
                            && !users.isEmpty()
                            && users.stream().allMatch(user -> user.startsWith(RULE));
                });
    }

    /** The methods, rules and routes that a guard applies to. */
    public List<String> methodsOf(NamedGuard<?> policy) {
        lock.lock();
        try {
            return usages.describe(
                    SettingsTree.Id.of(policy.kind(), policy.name()),
                    own -> layers(latest, own.id())
                            .with(Layer.METHOD, own.attributes())
                            .merge());
        } finally {
            lock.unlock();
        }
    }
}
