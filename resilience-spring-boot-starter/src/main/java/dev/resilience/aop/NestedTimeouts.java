package dev.resilience.aop;

import dev.resilience.core.Kind;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Durations;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.timeout.TimeLimit;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** Follows the calls in the application's bytecode, to find timeouts that the one around them always comes before. */
public final class NestedTimeouts {
    private record Member(String owner, String signature) {
        Member(Class<?> owner, Method method) {
            this(Type.getInternalName(owner), method.getName() + Type.getMethodDescriptor(method));
        }
    }

    private record Timed(GuardedMethod method, TimeLimit timeout) {}

    private final List<Timed> timed = new ArrayList<>();
    private final Map<Member, Timed> byMember = new HashMap<>();
    private final Map<Member, List<Member>> calls = new HashMap<>();
    private final Set<String> read = new HashSet<>();

    NestedTimeouts(Collection<Usage> usages, Registry registry) {
        for (Usage usage : usages) {
            if (usage.kind == Kind.TIMEOUT
                    && registry.find(usage.kind, usage.name).orElse(null) instanceof TimeLimit timeout) {
                usage.uses.forEach(use -> timed.add(new Timed(use.method(), timeout)));
            }
        }
        for (Timed each : timed) {
            Method method = each.method.method;
            if (!AnnotatedElementUtils.hasAnnotation(method, Async.class)) {
                byMember.put(new Member(each.method.type, method), each);
                ClassUtils.getAllInterfacesForClassAsSet(each.method.type)
                        .forEach(type -> byMember.put(new Member(type, method), each));
            }
        }
    }

    Set<String> notices() {
        Set<String> notices = new TreeSet<>();
        timed.forEach(outer -> notices.addAll(inside(outer.timeout, outer.method.method)));
        return notices;
    }

    /** The notices for a timeout that stands around this method, and so around the method's own too. */
    public Set<String> around(TimeLimit outer, Method method) {
        Timed own = byMember.get(new Member(method.getDeclaringClass(), method));
        return own != null && isOutrun(own.timeout, outer) ? Set.of(notice(own, outer, method)) : inside(outer, method);
    }

    /** A notice for each timeout that this method reaches and that is not shorter than the outer one. */
    private Set<String> inside(TimeLimit outer, Method method) {
        Set<String> notices = new TreeSet<>();
        Class<?> type = method.getDeclaringClass();
        // The application's classes are taken to be those that share the first two parts of the package's name.
        String application = Type.getInternalName(type).replaceFirst("^((?:[^/]*/){0,2}).*", "$1");
        List<Member> reached = new ArrayList<>(List.of(new Member(type, method)));
        Set<Member> seen = new HashSet<>(reached);
        for (int i = 0; i < reached.size() && !byMember.isEmpty(); i++) {
            Member caller = reached.get(i);
            read(caller.owner, type);
            for (Member callee : calls.getOrDefault(caller, List.of())) {
                Timed inner = callee.owner.equals(caller.owner) ? null : byMember.get(callee);
                if (inner == null && callee.owner.startsWith(application) && seen.add(callee)) {
                    reached.add(callee);
                } else if (inner != null && isOutrun(inner.timeout, outer)) {
                    notices.add(notice(inner, outer, method));
                }
            }
        }
        return notices;
    }

    private static boolean isOutrun(TimeLimit inner, TimeLimit outer) {
        return !inner.equals(outer)
                && inner.settings().mode() == Mode.ENFORCE
                && outer.settings().mode() == Mode.ENFORCE
                && inner.settings().duration().compareTo(outer.settings().duration()) >= 0;
    }

    private static String notice(Timed inner, TimeLimit outer, Method from) {
        return describe(inner.timeout) + " on " + inner.method + " is not shorter than " + describe(outer)
                + ", which is around it in " + GuardedMethod.describe(from.getDeclaringClass(), from)
                + ". The outer one ends first there, with no time left for a retry or a fallback. Shorten the inner one.";
    }

    private static String describe(TimeLimit timeout) {
        return timeout.key() + " (" + Durations.format(timeout.settings().duration()) + ")";
    }

    private void read(String owner, Class<?> neighbour) {
        try (InputStream bytes = read.add(owner) ? neighbour.getResourceAsStream("/" + owner + ".class") : null) {
            if (bytes != null) {
                new ClassReader(bytes).accept(new Reader(owner), ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class Reader extends ClassVisitor {
        private final String owner;

        Reader(String owner) {
            super(SpringAsmInfo.ASM_VERSION);
            this.owner = owner;
        }

        @Override
        public MethodVisitor visitMethod(
                int access, String name, String descriptor, @Nullable String generic, String @Nullable [] exceptions) {
            List<Member> callees = new ArrayList<>();
            calls.put(new Member(owner, name + descriptor), callees);
            return new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
                @Override
                public void visitMethodInsn(int opcode, String type, String callee, String form, boolean isInterface) {
                    callees.add(new Member(type, callee + form));
                }

                @Override
                public void visitInvokeDynamicInsn(String callee, String form, Handle bootstrap, Object... arguments) {
                    for (Object argument : arguments) {
                        if (argument instanceof Handle lambda) {
                            callees.add(new Member(lambda.getOwner(), lambda.getName() + lambda.getDesc()));
                        }
                    }
                }
            };
        }
    }
}
