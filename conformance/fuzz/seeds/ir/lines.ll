; ModuleID = 'a.c'
source_filename = "a.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@chosen = dso_local global ptr @leaf, align 8

declare !dbg !12 i32 @leaf(i32 noundef) #0

; Function Attrs: nounwind uwtable
define dso_local noundef i32 @main(i32 noundef %0, ptr noundef readnone captures(none) %1) local_unnamed_addr #1 !dbg !15 {
  %3 = icmp sgt i32 %0, 9, !dbg !16
  br i1 %3, label %4, label %9, !dbg !18

4:                                                ; preds = %2, %4
  %5 = phi i32 [ %7, %4 ], [ %0, %2 ]
  %6 = load volatile ptr, ptr @chosen, align 8, !dbg !19, !tbaa !21
  %7 = tail call i32 %6(i32 noundef %5) #2, !dbg !23
  %8 = icmp sgt i32 %7, 9, !dbg !24
  br i1 %8, label %4, label %9, !dbg !25, !llvm.loop !26

9:                                                ; preds = %4, %2
  %10 = phi i32 [ %0, %2 ], [ %7, %4 ]
  %11 = tail call i32 @leaf(i32 noundef range(i32 -2147483648, 10) %10) #2, !dbg !31
  ret i32 0, !dbg !34
}

attributes #0 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "tune-cpu"="generic" }
attributes #1 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "tune-cpu"="generic" }
attributes #2 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, debugInfoForProfiling: true, nameTableKind: None)
!1 = !DIFile(filename: "a.c", directory: ".", checksumkind: CSK_MD5, checksum: "e6a6cbbd5082a920299a135a120174e4")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 8, !"PIC Level", i32 2}
!6 = !{i32 7, !"PIE Level", i32 2}
!7 = !{i32 7, !"uwtable", i32 2}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = !DISubprogram(name: "leaf", scope: !1, file: !1, line: 1, type: !13, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 4, type: !13, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!16 = !DILocation(line: 5, column: 12, scope: !17, atomGroup: 5, atomRank: 1)
!17 = !DILexicalBlockFile(scope: !15, file: !1, discriminator: 2)
!18 = !DILocation(line: 5, column: 3, scope: !17, atomGroup: 6, atomRank: 1)
!19 = !DILocation(line: 5, column: 21, scope: !20)
!20 = !DILexicalBlockFile(scope: !15, file: !1, discriminator: 4)
!21 = !{!22, !22, i64 0}
!22 = !{!"any pointer", !10, i64 0}
!23 = !DILocation(line: 5, column: 21, scope: !20, atomGroup: 3, atomRank: 2)
!24 = !DILocation(line: 5, column: 12, scope: !17, atomGroup: 1, atomRank: 1)
!25 = !DILocation(line: 5, column: 3, scope: !17, atomGroup: 2, atomRank: 1)
!26 = distinct !{!26, !27, !28, !29, !30}
!27 = !DILocation(line: 5, column: 3, scope: !15)
!28 = !DILocation(line: 5, column: 29, scope: !15)
!29 = !{!"llvm.loop.mustprogress"}
!30 = !{!"llvm.loop.unroll.disable"}
!31 = !DILocation(line: 2, column: 41, scope: !32, inlinedAt: !33)
!32 = distinct !DISubprogram(name: "twice", scope: !1, file: !1, line: 2, type: !13, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!33 = distinct !DILocation(line: 6, column: 10, scope: !15)
!34 = !DILocation(line: 6, column: 3, scope: !15, atomGroup: 4, atomRank: 1)
