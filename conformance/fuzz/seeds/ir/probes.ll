; ModuleID = 'a.c'
source_filename = "a.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@chosen = dso_local global ptr @leaf, align 8

declare !dbg !14 i32 @leaf(i32 noundef) #0

; Function Attrs: nounwind uwtable
define dso_local noundef i32 @main(i32 noundef %0, ptr noundef readnone captures(none) %1) local_unnamed_addr #1 !dbg !17 {
  call void @llvm.pseudoprobe(i64 -2624081020897602054, i64 1, i32 0, i64 -1), !dbg !18
  call void @llvm.pseudoprobe(i64 -2624081020897602054, i64 2, i32 0, i64 -1), !dbg !19
  %3 = icmp sgt i32 %0, 9, !dbg !20
  br i1 %3, label %4, label %9, !dbg !21

4:                                                ; preds = %2, %4
  %5 = phi i32 [ %7, %4 ], [ %0, %2 ]
  call void @llvm.pseudoprobe(i64 -2624081020897602054, i64 3, i32 0, i64 -1), !dbg !22
  %6 = load volatile ptr, ptr @chosen, align 8, !dbg !22, !tbaa !23
  %7 = tail call i32 %6(i32 noundef %5) #3, !dbg !25
  call void @llvm.pseudoprobe(i64 -2624081020897602054, i64 2, i32 0, i64 -1), !dbg !19
  %8 = icmp sgt i32 %7, 9, !dbg !27
  br i1 %8, label %4, label %9, !dbg !28, !llvm.loop !29

9:                                                ; preds = %4, %2
  %10 = phi i32 [ %0, %2 ], [ %7, %4 ]
  call void @llvm.pseudoprobe(i64 -2624081020897602054, i64 5, i32 0, i64 -1), !dbg !33
  call void @llvm.pseudoprobe(i64 8810293741871728665, i64 1, i32 0, i64 -1), !dbg !34
  %11 = tail call i32 @leaf(i32 noundef range(i32 -2147483648, 10) %10) #3, !dbg !38
  ret i32 0, !dbg !40
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @llvm.pseudoprobe(i64, i64, i32, i64) #2

attributes #0 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "tune-cpu"="generic" }
attributes #1 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "tune-cpu"="generic" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}
!llvm.pseudo_probe_desc = !{!12, !13}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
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
!12 = !{i64 -2624081020897602054, i64 563018699343318, !"main"}
!13 = !{i64 8810293741871728665, i64 281479271677951, !"_ZL5twicei.__uniq.189702194130118823156495581805298510048"}
!14 = !DISubprogram(name: "leaf", scope: !1, file: !1, line: 1, type: !15, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!15 = !DISubroutineType(types: !16)
!16 = !{}
!17 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 4, type: !15, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!18 = !DILocation(line: 5, column: 3, scope: !17)
!19 = !DILocation(line: 5, column: 10, scope: !17)
!20 = !DILocation(line: 5, column: 12, scope: !17, atomGroup: 5, atomRank: 1)
!21 = !DILocation(line: 5, column: 3, scope: !17, atomGroup: 6, atomRank: 1)
!22 = !DILocation(line: 5, column: 21, scope: !17)
!23 = !{!24, !24, i64 0}
!24 = !{!"any pointer", !10, i64 0}
!25 = !DILocation(line: 5, column: 21, scope: !26, atomGroup: 3, atomRank: 2)
!26 = !DILexicalBlockFile(scope: !17, file: !1, discriminator: 387973159)
!27 = !DILocation(line: 5, column: 12, scope: !17, atomGroup: 1, atomRank: 1)
!28 = !DILocation(line: 5, column: 3, scope: !17, atomGroup: 2, atomRank: 1)
!29 = distinct !{!29, !18, !30, !31, !32}
!30 = !DILocation(line: 5, column: 29, scope: !17)
!31 = !{!"llvm.loop.mustprogress"}
!32 = !{!"llvm.loop.unroll.disable"}
!33 = !DILocation(line: 6, column: 16, scope: !17)
!34 = !DILocation(line: 2, column: 46, scope: !35, inlinedAt: !36)
!35 = distinct !DISubprogram(name: "twice", linkageName: "_ZL5twicei.__uniq.189702194130118823156495581805298510048", scope: !1, file: !1, line: 2, type: !15, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!36 = distinct !DILocation(line: 6, column: 10, scope: !37)
!37 = !DILexicalBlockFile(scope: !17, file: !1, discriminator: 455082039)
!38 = !DILocation(line: 2, column: 41, scope: !39, inlinedAt: !36)
!39 = !DILexicalBlockFile(scope: !35, file: !1, discriminator: 455082007)
!40 = !DILocation(line: 6, column: 3, scope: !17, atomGroup: 4, atomRank: 1)
